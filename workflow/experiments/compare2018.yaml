# ComParE 2018, Atypical Affect, as Raju, Jain, Gurugubelli and Vuppala (SMM 2018) entered it.
#   paraboost run compare2018 --data DIR
# The paper does not give the values marked OURS.

corpora:
  atypical_affect: {builtin: compare2018}

tasks:
  emotion:
    corpus: atypical_affect
    target: emotion
    select: best
    prepare: none
    augment: 0
    options:
      mfcc: {denoise: true}
      gbdt: {stages: 100, rate: 0.1, depth: 3, every: 100}   # `every`: dev does not stop it early
      dnn:
        widths: [256, 256, 128, 128, 64, 64, 32]   # OURS; the paper says seven powers of two
        dropout: 0.2
        loss: mse
        rate: 0.001
        epochs: 50
        every: 50
        batch: 4000
    systems:
      # The paper tried four samplers and names three; SMOTE as the fourth is OURS.
      - &paper
        features: mfcc
        resample: [under, centroids]
        class_weight: none
        learners: [dnn, gbdt]
      - <<: *paper
        resample: [over, smote]
        options: {dnn: {batch: 10000}}
      # Not in the paper: paraboost's defaults on ComParE features, the package's own where it has them.
      - learners: [stump, svm]
