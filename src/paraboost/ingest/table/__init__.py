"""What a table's columns mean: files, speakers, times and partitions."""
