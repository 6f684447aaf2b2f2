site_name: skgearfault
docs_dir: ../docs
site_dir: ../site
theme:
  name: readthedocs
  highlightjs: false
extra_css: [manual.css]
hooks: [gallery.py]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [..]
          options:
            docstring_style: numpy
            docstring_options: {warn_unknown_params: false, warn_missing_types: false}
            show_root_heading: true
            show_source: false
            filters: ["!^_"]
validation:
  anchors: warn
nav:
  - index.md
  - gallery.md
  - The two methods: [sdae-kelm.md, rlmd-pnn.md, search.md]
  - What you have: [find-faults.md, monitoring.md, default-classifier.md, route.md, evaluation.md]
  - Using it: [command-line.md, actions.md, verdicts.md, files.md, gear-analysis.md, simulator.md, scaling.md]
  - Measurements: [accuracy.md, detection.md, speed.md, studies.md, public-data.md]
  - Reference: [limits.md, model-format.md, architecture.md, contributing.md, api.md]
not_in_nav: gallery/*
