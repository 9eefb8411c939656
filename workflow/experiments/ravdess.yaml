# RAVDESS speech: 1440 acted English sentences by 24 speakers, in 8 emotions (Livingstone and Russo, 2018).
# Its licence, CC BY-NC-SA 4.0, rules out commercial use.
#   paraboost run ravdess               downloads it
#   paraboost run ravdess --data DIR    takes it from a folder or from the zip file

corpora:
  ravdess:
    builtin: ravdess

tasks:
  emotion:
    corpus: ravdess
    target: emotion
    folds: fold                   # EmoBox's six folds of four speakers
    groups: [sex]
