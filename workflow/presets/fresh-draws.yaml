# Fig. 4's two searches on grid, beside a third that also makes the fresh draws of the authors' code.
# That one is tafa's main variant, here with the same budget and an untuned predictor.
datasets: [grid]
methods: [tafa]
sweeps: [search]
results_dir: results/fresh-draws

dataset_settings:
  grid:
    lams: [0.02, 0.04, 0.06, 0.08]
    methods:
      tafa: {candidates: 85, rounds: 3, pooled_lams: [], tuning_steps: 0}
