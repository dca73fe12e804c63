"""The webhook server and its workers, on DBOS's durable queues."""
