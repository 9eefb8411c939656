# ComParE 2013, as Gosztolya, Busa-Fekete and Tóth (Interspeech 2013) entered it.
#   paraboost run compare2013 --data DIR
# DIR holds one package or several side by side; the tasks of those that are missing are left out. A package's own
# features are used where it has them; otherwise ours: compare13, and frames141 for social signals.
# The paper does not give the values marked OURS. It also tries every threshold, where we try those between bins.

corpora:
  social_signals: {builtin: compare2013_signals}
  emotion: {builtin: compare2013_emotion}
  autism: {builtin: compare2013_autism}
  conflict: {builtin: compare2013_conflict}

tasks:
  typicality: &paper
    corpus: autism
    target: typicality
    learners: [stump, product, tree, svm]
    models: 100
    search: exp3p                 # with it comes the plain algorithm: discrete votes, best thresholds, no shrinkage
    class_weight: none            # the paper's initial weights, its equation 2
    choose: best                  # the plain best of the dev curve
    select: best                  # and the plain best system on dev
    prepare: none
    augment: 0
    iterations: 10000             # OURS
    arms: 10                      # OURS
    options:
      product: {terms: 3}         # OURS
      tree: {leaves: 8}           # OURS

  diagnosis:
    <<: *paper
    target: [typicality, diagnosis]
    typical: TYP

  category:
    <<: *paper
    corpus: emotion
    target: category
    exclude: [other]

  arousal:
    <<: *paper
    corpus: emotion
    target: arousal
    exclude: [undefined, unknown]

  valence:
    <<: *paper
    corpus: emotion
    target: valence
    exclude: [undefined, unknown]

  conflict:                       # the paper describes it, but did not enter
    <<: *paper
    corpus: conflict
    target: conflict
    threshold: 0
    metric: uar                   # of the side of the threshold, as the challenge scored it
    learners: [stump, tree, svm]

  social_signals:
    <<: *paper
    corpus: social_signals
    target: events
    resample: background
    models: 1
    systems:
      - {learners: [stump, product, tree], context: [0, 4, 8]}
      - {learners: svm}
