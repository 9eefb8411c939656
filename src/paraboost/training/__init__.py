"""From features to the table of predictions: resampling, fitting, voting and selecting."""
