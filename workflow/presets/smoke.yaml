# The real DAG at toy sizes, for the tests. Its numbers mean nothing.
datasets: [cube]
results_dir: results/smoke
timing_seconds: 0

dataset_settings:
  big5: &tiny
    predictor: {width: 16, steps: 200}
    lams: [0.02, 0.06]
    tree_lams: [0.06]
    unpooled_lams: []
    search_sweep: {lams: [0.06], budget: 90, rounds: 3, templates: 8, search_rows: 300}
    methods:
      tafa: {templates: 8, candidates: 100, rounds: 2, search_rows: 300, neighbour_rows: 1000, tuning_steps: 20}
      static: {max_size: 8, search_rows: 300, tuning_steps: 20}
      static-anova: {sizes: [3, 6], iterations: 5, train_rows: 1000}
  cube:
    <<: *tiny
    data: {rows: 1200}
    budget_sweep: {budgets: [150]}
  gas: *tiny
  gas-grouped: *tiny
  grid: *tiny
  mnist: *tiny
