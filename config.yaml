# The demo, and the example to copy. Its voices are SYNTHETIC, so its scores say nothing about real speech.
# For your own corpus, replace `builtin` with `table` and keep the tasks that you need.
# Only `table`, `corpus` and `target` are required. The counts of models and rounds are small here, for a quick run.

results: results                  # paths are relative to this file
seed: 0

corpora:
  synthetic_voices:
    builtin: demo                 # generated on the first run
    # table: clips.csv            # file, optional speaker, partition, start, end, and any label columns
    # audio: recordings           # the folder that `file` is relative to; default: the table's
    # events: events.csv          # file, start, end, label; or an MLF; or a folder of TextGrid or Audacity files
    # feature_files: [a.arff]     # features made elsewhere, for `features: files`
    # columns: {speaker: patient} # which header means what; null dismisses one
    # also: sheet, segment, turns, tier, missing, rate, speaker_pattern, speakers, citation and more; see docs/config.md

tasks:
  # Classes. The generator varies pitch and loudness: see whether the heatmap finds them.
  emotion:
    corpus: synthetic_voices
    target: emotion               # a column of the table
    features: compare             # compare, compare13, frames141, mfcc, files, whisper-base, hf:<model>
    learners: [stump, svm]        # also product, tree, logistic, gbdt, dnn; a list makes a system of each value
    models: 5                     # of each boosted learner, differently seeded; they vote
    iterations: 1000              # the most rounds; the count that is best on dev is kept
    prepare: trim                 # the default, trim+level, would take the loudness away
    augment: 0                    # degraded copies of each training clip; 3 by default
    groups: [room]                # columns to break the scores down by
    # exclude: [other]            # labels to leave out
    # folds: 5                    # a number, `speaker` (leave one out) or a column's name
    # normalise: speaker          # none, speaker, corpus
    # search: adaptive            # adaptive, exp3p, uniform, full
    # arms: 10                    # features tried for each decision
    # top_k: [50, 500]            # keep only the most useful features
    # fusion: true                # add one system that fuses the others
    # options: {tree: {leaves: 16}}

  # Two steps: typical or not, then which diagnosis. The generator varies breath noise, jitter and shimmer.
  diagnosis:
    corpus: synthetic_voices
    target: [typicality, diagnosis]
    learners: [stump, svm]
    models: 5
    iterations: 1000
    # typical: typical            # the class that ends at step 1; default: the one with a single diagnosis

  # A number: its value is predicted, and its side of the threshold. The generator varies the speaking rate.
  conflict:
    corpus: synthetic_voices
    target: conflict
    threshold: 0
    features: egemaps             # it measures tempo directly, where ComParE spreads it over many features
    augment: 0
    learners: [stump, svm]
    models: 5
    iterations: 1000

  # Laughter and fillers, found 10 ms at a time.
  signals:
    corpus: synthetic_voices
    target: events
    features: frames141
    resample: background          # thin the frames without an event, in training only
    iterations: 500
    systems:                      # several grids; each inherits the keys above
      - {learners: stump, context: [0, 4]}    # frames on each side
      - {learners: svm}

  # Imbalanced classes: 11 clips in 16 are neutral. The generator varies formants and brightness.
  mood:
    corpus: synthetic_voices
    target: mood
    features: mfcc
    resample: under               # none, under, over, centroids, smote
    class_weight: none            # balanced, none
    learners: [dnn, gbdt]
    options:
      dnn: {widths: [64, 64, 32], epochs: 15}
      gbdt: {stages: 40}
