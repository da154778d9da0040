"""The audit: random samples for the user to judge, their judgements, and what those say of the whole site."""
