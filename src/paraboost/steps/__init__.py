"""One thin module a rule: read inputs, call the library, write outputs."""
