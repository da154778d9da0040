"""A real Apache Kafka on loopback, with three ways in: an open one, a city's guarded one, and one that can be cut."""

import os
import subprocess
import uuid
from contextlib import closing

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition

from tests.ports import await_port, free_port

USER, PASSWORD = "crosscam", "k4fk4-hush"
SETTINGS = """
process.roles=broker,controller
node.id=1
controller.quorum.voters=1@127.0.0.1:{controller}
controller.listener.names=CONTROLLER
inter.broker.listener.name=OPEN
listeners=OPEN://127.0.0.1:{open},CITY://127.0.0.1:{city},FAR://127.0.0.1:{far},CONTROLLER://127.0.0.1:{controller}
advertised.listeners=OPEN://127.0.0.1:{open},CITY://127.0.0.1:{city},FAR://127.0.0.1:{cable}
listener.security.protocol.map=OPEN:PLAINTEXT,CITY:SASL_SSL,FAR:PLAINTEXT,CONTROLLER:PLAINTEXT
log.dirs=data
auto.create.topics.enable=false
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
group.initial.rebalance.delay.ms=0
broker.session.timeout.ms=3000
broker.heartbeat.interval.ms=500
authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
super.users=User:ANONYMOUS
sasl.enabled.mechanisms=SCRAM-SHA-512
listener.name.city.scram-sha-512.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
listener.name.city.ssl.client.auth=required
ssl.keystore.type=PEM
ssl.keystore.location=both.pem
ssl.truststore.type=PEM
ssl.truststore.location=certificate.pem
"""
CERTIFICATE = (
    "openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=kafka -addext subjectAltName=IP:127.0.0.1 "
    "-keyout key.pem -out certificate.pem"
)
JAVA = ["java", "-Xmx500m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp"]


class KafkaServer:
    def __init__(self, folder):
        self.folder, self._java = folder, [*JAVA, os.environ["KAFKA_LIBS"] + "/*"]
        self.ports = {name: free_port() for name in ("controller", "open", "city", "far", "cable")}
        self.address = f"127.0.0.1:{self.ports['open']}"
        (folder / "server.properties").write_text(SETTINGS.format(**self.ports))
        self._run(*CERTIFICATE.split())
        (folder / "both.pem").write_text((folder / "key.pem").read_text() + (folder / "certificate.pem").read_text())
        user = f"SCRAM-SHA-512=[name={USER},password={PASSWORD}]"
        self._run(
            *self._java, "kafka.tools.StorageTool", "format", "-t", "crosscam", "-c", "server.properties", "-S", user
        )

    def start(self):
        with (self.folder / "log").open("a") as log:
            command = [*self._java, "kafka.Kafka", "server.properties"]
            self._process = subprocess.Popen(command, cwd=self.folder, stdout=log, stderr=log)
        await_port(self.ports["open"], self._process)
        with self.admin() as admin:
            admin.list_topics()

    def kill(self):
        self._process.kill()
        self._process.wait()

    def admin(self):
        return closing(KafkaAdminClient(bootstrap_servers=self.address))

    def section(self):
        """For a site file, with topics that no other test has."""
        prefix = uuid.uuid4().hex[:8]
        topics = {name: f"{prefix}.{name}" for name in ("sightings", "journeys", "dead_letters", "cameras")}
        return {"servers": self.address, "topics": topics}

    def send(self, topic, values, headers=None, compression=None):
        settings = {"linger_ms": 20, "batch_size": 500_000, "compression_type": compression}
        with closing(KafkaProducer(bootstrap_servers=self.address, **settings)) as producer:
            receipts = [producer.send(topic, value, headers=headers, partition=0) for value in values]
            for receipt in receipts:
                receipt.get(60)

    def messages(self, topic, partition=0):
        """All that it holds."""
        place, found = TopicPartition(topic, partition), []
        with closing(KafkaConsumer(bootstrap_servers=self.address, auto_offset_reset="earliest")) as consumer:
            consumer.assign([place])
            end = consumer.end_offsets([place])[place]
            while consumer.position(place) < end:
                found += consumer.poll(500, 10_000).get(place, [])
        return found

    def _run(self, *command):
        subprocess.run(command, cwd=self.folder, check=True, capture_output=True)
