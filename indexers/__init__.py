"""A repository as searchable symbols. Internal: the public API is in `codectx`."""
