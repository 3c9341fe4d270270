"""Races Tile against its peers and the ceiling. docs/benchmarks.md has the method."""
