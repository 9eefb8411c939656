"""`paraboost evaluate`: scoring a saved model on labelled recordings."""
