"""codectx beside semble and Aider's repository map. docs/speed.md has the method."""
