"""A live site: in one process, or as workers and matchers that meet in Kafka."""
