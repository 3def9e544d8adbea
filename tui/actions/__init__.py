"""What the keys behind the prefix do. Each module is imported when one of its keys is first used."""
