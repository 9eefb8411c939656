"""Reading what users bring: tables, events, feature files, builtin corpora, and `init`'s guessing."""
