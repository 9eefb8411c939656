# EmoDB: 535 acted German sentences by 10 speakers, in 7 emotions (Burkhardt et al., Interspeech 2005).
#   paraboost run emodb               downloads it
#   paraboost run emodb --data DIR    takes it from a folder or from the zip file

corpora:
  emodb:
    builtin: emodb

tasks:
  emotion: &task
    corpus: emodb
    target: emotion
    folds: 5                      # `speaker` leaves one out; with no `folds`, 4 speakers train, 2 are dev and 4 test
    groups: [sex]

  # These two are mapped from the emotion, not rated.
  arousal:
    <<: *task
    target: arousal

  valence:
    <<: *task
    target: valence
    exclude: [undefined]          # neutral
