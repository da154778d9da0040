"""Sends a batch of messages and waits until Kafka has it, as the producer has no back-pressure of its own."""

from collections.abc import Sequence
from contextlib import suppress

from kafka import KafkaProducer
from kafka.errors import KafkaError, KafkaTimeoutError, UnknownTopicOrPartitionError

from pipeline.kafka.broker import Broker
from pipeline.kafka.messages import Message

WITHIN_S = 10
SETTINGS = {"allow_auto_create_topics": False, "batch_size": 500_000, "linger_ms": 1000, "metrics_enabled": False}
"""Nothing lingers for that long, as every batch is flushed."""


class Sender:
    def __init__(self, broker: Broker) -> None:
        self._broker, self._producer = broker, None

    def deliver(self, messages: Sequence[Message]) -> None:
        """Raises KafkaError unless all are acknowledged. Some may have arrived all the same."""
        if not messages:
            return
        try:
            producer = self._producer = self._producer or self._connect()
            receipts = [
                producer.send(each.topic, each.value, each.key, each.headers, each.partition, each.timestamp_ms)
                for each in messages
            ]
            producer.flush(WITHIN_S + 2)
            if failed := next((each for each in receipts if not each.succeeded()), None):
                raise failed.exception or KafkaTimeoutError("Kafka did not acknowledge in time.")
        except KafkaError:
            self.close()
            raise
        except ValueError as error:
            # That is how kafka-python tells of a partition that a topic doesn't have, or has no more.
            self.close()
            raise UnknownTopicOrPartitionError(str(error)) from None

    def close(self) -> None:
        if self._producer:
            with suppress(KafkaError):
                self._producer.close(timeout=0)
        self._producer = None

    def _connect(self) -> KafkaProducer:
        """It gives up by itself in time. kafka-python can't close a producer that still holds anything."""
        within_ms = 1000 * WITHIN_S
        limits_ms = {"max_block_ms": within_ms, "delivery_timeout_ms": within_ms, "request_timeout_ms": within_ms // 2}
        return KafkaProducer(**self._broker.options, **SETTINGS, **limits_ms)
