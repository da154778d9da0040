"""The bus between machines, through kafka-python."""
