# The wide benchmark, which docs/benchmark.md explains.
datasets:
  [cube-noisy, cube-nm, syn1, syn2, syn3, heart, thyroid, physionet, spam, bank, ckd, actg, housing,
   fashion-mnist, soybean, dermatology, splice, letter, pendigits, satimage, covertype]
methods:
  [tafa, auto, tafa-plus, planner, cascade, tafa-actor, aaco, dime, jafa, brig, gdfs, sefa, eddi, ol,
   cegb, static, cae, permutation, random, true-model]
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

# The steps here and below give the networks about equal times to train.
method_settings:
  tafa:
    {templates: 64, candidates: 1000, rounds: 4, max_size: 20, search_rows: 3000, k: 50,
     neighbour_rows: 12000, tuning_steps: 400}
  tafa-plus:
    {candidates: 600, rounds: 3, max_size: 20, neighbour_rows: 12000, shared_tuning_steps: 1500,
     tuning_steps: 400, fall_back: false}
  planner: {horizon: 20, steps: 1800, tuning_steps: 2100, fall_back: false}
  aaco: {k: 20, subsets: 100, max_size: 10, neighbour_rows: 12000}
  dime: {horizon: 20, steps: 6000}
  jafa: {horizon: 16, pretrain_size: 16, anchor_steps: 5000, steps: 400, rounds: 5}
  sefa: {width: 64, check_rows: 1000}
  eddi: {check_rows: 1000}
  ol: {steps: 7000}
  static: {max_size: 30, search_rows: 4000, tuning_steps: 2000}
  cascade: {max_size: 30, search_rows: 4000, tuning_steps: 2000}
  cegb: {trade_offs: [0.0001, 0.0005, 0.002, 0.008, 0.03, 0.1, 0.3], rounds: 200}
  true-model: {datasets: [cube-noisy, cube-nm, syn1, syn2, syn3]}

# A dataset takes what its entry leaves out from its size. The λ and caps are for a mean price of 1.
size_settings:
  large: &large
    test_rows: 2000
    predictor: {steps: 10000, rate: 0.006, weight_decay: 0.1, typical_size: 20}
    lams: &lams [0.003, 0.01, 0.03, 0.08]
    caps: &caps [3, 5, 10]
    methods:
      tafa: {pooled_lams: [0.005, 0.02, 0.06]}
      jafa: {anchor_lam: 0.02}
  medium:
    <<: *large
    test_rows: null
    predictor: {steps: 5000, rate: 0.006, weight_decay: 0.5, typical_size: 20}
  small:
    predictor: {width: 64, steps: 1500, batch: 128, rate: 0.005, weight_decay: 1.5}
    lams: *lams
    caps: *caps
    methods:
      tafa: {candidates: 400, k: 30, tuning_steps: 200, pooled_lams: [0.002, 0.01, 0.04]}
      dime: {width: 64, pretrain_steps: 300, steps: 800, rate: 0.005, weight_decay: 0.3}
      jafa:
        {pretrain_steps: 500, anchor_steps: 1000, anchor_lam: 0.005, steps: 200, weight_decay: 0.3}
      planner: {width: 64, second_width: 64, steps: 600, tuning_steps: 300, knots: 6}
      tafa-actor: {width: 64, warm_steps: 300, steps: 100}
      brig: {width: 64, steps: 100, weight_decay: 0.5}
      gdfs: {width: 64, steps: 550, rate: 0.002, weight_decay: 0.5}
      sefa: {steps: 500, rate: 0.003, weight_decay: 0.3, rounds: 10}
      eddi: {width: 64, steps: 800}
      ol: {steps: 1200, rate: 0.003, weight_decay: 0.5}
      cae: {steps: 500, tuning_steps: 200}
      permutation: {tuning_steps: 200}
      cascade: {tuning_steps: 200}
  wide:
    max_seeds: 2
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
         check_rows: 1000, openings: 2}
      tafa-actor: {rows: 4000, warm_steps: 400, steps: 200, rounds: 2, check_rows: 500}
      aaco: {k: 10, subsets: 40, neighbour_rows: 6000}
      dime:
        {width: 128, horizon: 30, steps: 8000, rate: 0.01, value_weight: 5, check_rows: 1000,
         rounds: 10}
      jafa:
        {horizon: 30, pretrain_size: 30, rate: 0.002, warm_rate: 0.0005, purchase_rate_factor: 0.03,
         anchor_lam: 0.02, check_rows: 500, steps: 200, rounds: 2}
      brig: {horizon: 30, steps: 100, check_rows: 500}
      gdfs: {horizon: 30, steps: 1500, batch: 32, check_rows: 500, rounds: 5}
      sefa: {skip: "an encoder for each of so many features is too slow for this preset"}
      eddi: {skip: "imagining 16 values of so many features is too slow for this preset"}
      ol: {horizon: 30, steps: 4000, rate: 0.003, check_rows: 500, rounds: 5}
      cae: {sizes: [5, 10, 20, 30], batch: 32}
      permutation: {sizes: [5, 10, 20, 30], draws: 1, check_rows: 1000}
      random: {horizon: 30, check_rows: 500}
      static: {search_rows: 1000}
      cascade: {search_rows: 1000}
      cegb: {trade_offs: [0.01, 0.03, 0.1], rounds: 30, rate: 0.3}

dataset_settings:
  soybean: {data: {source: soybean, split: &split [3, 1, 1]}}
  dermatology: {data: {source: dermatology, split: *split}}
  splice: {data: {source: splice, split: *split}}
  letter: {data: {source: letter, split: *split}}
  pendigits: {data: {source: pendigits, split: *split}}
  satimage: {data: {source: satimage, split: *split}}
  covertype: {data: {source: covertype, split: *split}}
  fashion-mnist: {data: {source: fashion-mnist, split: [5, 1, 1]}}

  # The others name λ that suit their signal and prices, and AFABench's caps where it has them.
  # The settings of methods that hold a λ follow those.
  cube-noisy: &cube
    family: cube
    data: {source: cube-noisy, rows: 30000, split: *split}
    test_rows: 1500
    lams: [0.01, 0.03, 0.08, 0.15]
    methods:
      tafa: &cube_tafa {pooled_lams: [0.01, 0.06, 0.2]}
      true-model: {data: cube-noisy}
  cube-nm:
    <<: *cube
    data: {source: cube-nm, rows: 30000, split: *split}
    methods: {tafa: *cube_tafa, true-model: {data: cube-nm}}
  # At λ = 0 a policy has no reason to stop, which SEFA's count of purchases needs.
  syn1: &syn
    family: syn
    data: {source: syn1, split: [6, 1, 1]}
    lams: [0, 0.005, 0.02, 0.04, 0.07]
    caps: [3, 4, 5]
    methods: {true-model: {data: syn1}}
  syn2: {<<: *syn, data: {source: syn2, split: [6, 1, 1]}, methods: {true-model: {data: syn2}}}
  syn3: {<<: *syn, data: {source: syn3, split: [6, 1, 1]}, methods: {true-model: {data: syn3}}}
  bank: &bank
    data: {source: bank, split: *split}
    lams: &faint [0.0005, 0.002, 0.005, 0.015]
    caps: [2, 4, 7]
    methods: {tafa: {pooled_lams: *faint}, jafa: {anchor_lam: 0.002}}
  physionet:
    {<<: *bank, data: {source: physionet, split: *split}, test_rows: 1500, caps: [5, 10, 15]}
  housing: {data: {source: housing, split: *split}, caps: [2, 3, 5]}
  ckd: {data: {source: ckd, split: *split}, caps: [2, 4, 7]}
  actg: {data: {source: actg, split: *split}, lams: [0.001, 0.003, 0.01, 0.03]}
  spam:
    data: {source: spam, split: *split}
    lams: [0.002, 0.005, 0.015, 0.04]
    methods: {jafa: {anchor_lam: 0.005}}
  thyroid:
    data: {source: thyroid, split: *split}
    lams: &thyroid [0.0002, 0.0006, 0.002, 0.005]
    caps: [25, 40, 55]
    methods: {tafa: {pooled_lams: *thyroid}, jafa: {anchor_lam: 0.0006}}
  heart:
    data: {source: heart, split: *split}
    lams: &heart [0.0001, 0.0003, 0.001, 0.005]
    caps: [10, 110, 210]
    methods: {tafa: {pooled_lams: *heart}, jafa: {anchor_lam: 0.0003}}
