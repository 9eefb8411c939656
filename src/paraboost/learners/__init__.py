"""One small interface over boosting, linear models, GBDT and the DNN."""
