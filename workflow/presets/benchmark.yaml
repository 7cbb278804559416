# The wide benchmark, which docs/benchmark.md explains. Each dataset has its λ and its caps.
datasets:
  [cube-noisy, cube-nm, syn1, syn2, syn3, heart, thyroid, physionet, spam, bank, ckd, actg, housing,
   fashion-mnist]
methods:
  [tafa, auto, tafa-plus, planner, cascade, tafa-actor, aaco, dime, jafa, gdfs, sefa, eddi, ol, cegb,
   static, cae, permutation, random, true-model]
seeds: [3, 4, 5]
sweeps: []
results_dir: results/benchmark
report: benchmark
# The methods that a run leaves out are taken from here.
compare_with: results/published/benchmark
timing_seconds: 0.05
# auto holds all of fashion-mnist's rows in several forms.
resources:
  share: {mem_mb: 8000}
  fit: {mem_mb: 6000, runtime: 10}

# Training is sized by the table alone. These sizes are for one that is neither small nor wide.
method_settings:
  tafa:
    {templates: 64, candidates: 1000, rounds: 4, max_size: 20, search_rows: 3000, k: 50,
     neighbour_rows: 12000, tuning_steps: 400}
  tafa-plus:
    {candidates: 600, rounds: 3, max_size: 20, neighbour_rows: 12000, shared_tuning_steps: 1500,
     tuning_steps: 400, fall_back: false}
  planner: {horizon: 20, tuning_steps: 6000}
  aaco: {k: 20, subsets: 100, max_size: 10, neighbour_rows: 12000}
  dime: {horizon: 20, steps: 6000}
  jafa:
    {horizon: 16, pretrain_size: 16, anchor_steps: 5000, anchor_lam: 0.02, steps: 400, rounds: 5}
  sefa: {width: 64, check_rows: 1000}
  eddi: {check_rows: 1000}
  static: {max_size: 30, search_rows: 4000, tuning_steps: 2000}
  cascade: {max_size: 30, search_rows: 4000, tuning_steps: 2000}
  cegb: {trade_offs: [0.0001, 0.0005, 0.002, 0.008, 0.03, 0.1, 0.3], rounds: 200}
  true-model: {datasets: [cube-noisy, cube-nm, syn1, syn2, syn3]}

dataset_settings:
  cube-noisy: &cube
    family: cube
    data: {source: cube-noisy, rows: 30000, split: [3, 1, 1]}
    test_rows: 1500
    predictor: &predictor {steps: 10000, rate: 0.006, weight_decay: 0.1, typical_size: 20}
    lams: [0.01, 0.03, 0.08, 0.15]
    caps: [3, 5, 10]
    methods:
      true-model: {data: cube-noisy}
  cube-nm:
    <<: *cube
    data: {source: cube-nm, rows: 30000, split: [3, 1, 1]}
    methods:
      true-model: {data: cube-nm}

  # At λ = 0 a policy has no reason to stop, which SEFA's count of purchases needs.
  syn1: &syn
    family: syn
    data: {source: syn1, split: [6, 1, 1]}
    test_rows: 2000
    predictor: *predictor
    lams: [0, 0.005, 0.02, 0.04, 0.07]
    caps: [3, 4, 5]
    methods:
      tafa: &low {pooled_lams: [0.005, 0.02, 0.06]}
      true-model: {data: syn1}
  syn2:
    <<: *syn
    data: {source: syn2, split: [6, 1, 1]}
    methods: {tafa: *low, true-model: {data: syn2}}
  syn3:
    <<: *syn
    data: {source: syn3, split: [6, 1, 1]}
    methods: {tafa: *low, true-model: {data: syn3}}

  bank:
    data: {source: bank, split: [3, 1, 1]}
    test_rows: 2000
    predictor: *predictor
    lams: &faint [0.0005, 0.002, 0.005, 0.015]
    caps: [2, 4, 7]
    methods: &faint_methods
      tafa: {pooled_lams: *faint}
      jafa: {anchor_lam: 0.002}
  physionet:
    data: {source: physionet, split: [3, 1, 1]}
    test_rows: 1500
    predictor: &fewer_rows {steps: 5000, rate: 0.006, weight_decay: 0.5, typical_size: 20}
    lams: *faint
    caps: [5, 10, 15]
    methods: *faint_methods
  housing:
    data: {source: housing, split: [3, 1, 1]}
    test_rows: 2000
    predictor: *predictor
    lams: &usual [0.003, 0.01, 0.03, 0.08]
    caps: [2, 3, 5]
    methods: {tafa: *low}
  spam:
    data: {source: spam, split: [3, 1, 1]}
    predictor: *fewer_rows
    lams: [0.002, 0.005, 0.015, 0.04]
    caps: [3, 5, 10]
    methods:
      tafa: *low
      jafa: {anchor_lam: 0.005}
  thyroid:
    data: {source: thyroid, split: [3, 1, 1]}
    predictor: *fewer_rows
    lams: &thyroid [0.0002, 0.0006, 0.002, 0.005]
    caps: [25, 40, 55]
    methods:
      tafa: {pooled_lams: *thyroid}
      jafa: {anchor_lam: 0.0006}

  # Small tables, of fewer than 2,000 training rows.
  actg:
    data: {source: actg, split: [3, 1, 1]}
    predictor: &small_predictor {width: 64, steps: 1500, batch: 128, rate: 0.005, weight_decay: 1.5}
    lams: [0.001, 0.003, 0.01, 0.03]
    caps: [3, 5, 10]
    methods: &small
      tafa: &small_tafa
        {candidates: 400, k: 30, tuning_steps: 200, pooled_lams: [0.002, 0.01, 0.04]}
      dime: {width: 64, pretrain_steps: 300, steps: 800, rate: 0.005, weight_decay: 0.3}
      jafa: &small_jafa
        {pretrain_steps: 500, anchor_steps: 1000, anchor_lam: 0.005, steps: 200, weight_decay: 0.3}
      planner: {width: 64, second_width: 64, steps: 1200, tuning_steps: 600, knots: 6}
      tafa-actor: {width: 64, warm_steps: 300, steps: 100}
      gdfs: {width: 64, steps: 400, rate: 0.002, weight_decay: 0.5}
      sefa: {steps: 500, rate: 0.003, weight_decay: 0.3, rounds: 10}
      eddi: {width: 64, steps: 800}
      ol: {steps: 1000, rate: 0.003, weight_decay: 0.5}
      cae: {steps: 500, tuning_steps: 200}
      permutation: {tuning_steps: 200}
      cascade: {tuning_steps: 200}
  ckd:
    data: {source: ckd, split: [3, 1, 1]}
    predictor: *small_predictor
    lams: *usual
    caps: [2, 4, 7]
    methods: *small
  heart:
    data: {source: heart, split: [3, 1, 1]}
    predictor: *small_predictor
    lams: &heart [0.0001, 0.0003, 0.001, 0.005]
    caps: [10, 110, 210]
    methods:
      <<: *small
      tafa: {<<: *small_tafa, pooled_lams: *heart}
      jafa: {<<: *small_jafa, anchor_lam: 0.0003}

  # Tables with many classes, which run only if `datasets` names them.
  letter: &many_classes
    data: {source: letter, split: [3, 1, 1]}
    test_rows: 2000
    predictor: *predictor
    lams: *usual
    caps: [3, 5, 10]
  covertype: {<<: *many_classes, data: {source: covertype, split: [3, 1, 1]}}
  pendigits: {<<: *many_classes, data: {source: pendigits, split: [3, 1, 1]}}
  satimage: {<<: *many_classes, data: {source: satimage, split: [3, 1, 1]}, predictor: *fewer_rows}
  soybean: &small_with_many_classes
    data: {source: soybean, split: [3, 1, 1]}
    predictor: *small_predictor
    lams: *usual
    caps: [3, 5, 10]
    methods: *small
  dermatology: {<<: *small_with_many_classes, data: {source: dermatology, split: [3, 1, 1]}}
  splice: {<<: *small_with_many_classes, data: {source: splice, split: [3, 1, 1]}}

  # A wide table.
  fashion-mnist:
    max_seeds: 2
    data: {source: fashion-mnist, split: [5, 1, 1]}
    test_rows: 1000
    predictor: {width: 128, steps: 8000, rate: 0.003, typical_size: 40}
    lams: [0.005, 0.01, 0.025, 0.05]
    caps: [10, 20, 30]
    methods:
      tafa:
        {max_size: 30, search_rows: 1500, pooled_lams: [0.005, 0.02, 0.05], neighbour_rows: 6000,
         tuning_steps: 200}
      tafa-plus:
        {max_size: 30, search_rows: 1000, neighbour_rows: 6000, check_rows: 500,
         shared_tuning_steps: 1000, tuning_steps: 200}
      planner:
        {width: 128, horizon: 30, steps: 2500, tuning_steps: 1500, joint_steps: 3000,
         check_rows: 1000, openings: 2, fall_back: false}
      tafa-actor: {rows: 4000, warm_steps: 400, steps: 200, rounds: 2, check_rows: 500}
      aaco: {k: 10, subsets: 40, neighbour_rows: 6000}
      dime:
        {width: 128, horizon: 30, steps: 8000, rate: 0.01, value_weight: 5, check_rows: 1000,
         rounds: 10}
      jafa:
        {horizon: 30, pretrain_size: 30, rate: 0.002, warm_rate: 0.0005, purchase_rate_factor: 0.03,
         check_rows: 500, steps: 200, rounds: 2}
      gdfs: {horizon: 30, steps: 1500, batch: 32, check_rows: 500, rounds: 5}
      sefa: {skip: "an encoder for each of 784 pixels is too slow for this preset"}
      eddi: {skip: "imagining 16 values of 784 pixels at each purchase is too slow for this preset"}
      ol: {horizon: 30, steps: 4000, check_rows: 500, rounds: 5}
      cae: {sizes: [5, 10, 20, 30], batch: 32}
      permutation: {sizes: [5, 10, 20, 30], draws: 1, check_rows: 1000}
      random: {horizon: 30, check_rows: 500}
      static: {search_rows: 1000}
      cascade: {search_rows: 1000}
      cegb: {trade_offs: [0.01, 0.03, 0.1], rounds: 30, rate: 0.3}
