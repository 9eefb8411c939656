"""The exported model: its file and its predictions."""
