"""How much two embeddings say, at this site, about being one vehicle."""
