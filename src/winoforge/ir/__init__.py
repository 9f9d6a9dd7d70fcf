"""The types that every stage shares: shapes, nodes, number formats and stored files."""
