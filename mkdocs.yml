# The documentation site, which tools/docs builds.
site_name: Tandem
hooks: [tools/python/site_pages.py]

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections, navigation.footer]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [python]
          options:
            allow_inspection: false
            filters: ["!^_"]
            members_order: source
            separate_signature: true
            show_signature_annotations: true
            show_root_toc_entry: false
            show_source: false

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - index.md
  - Guides:
      - guides/tutorial.md
      - guides/speed.md
      - guides/debugging.md
      - guides/cluster.md
      - guides/custom_algorithm.md
      - guides/from_sb3_and_rllib.md
      - guides/from_torchrl.md
  - Training:
      - training.md
      - config.md
      - python.md
      - python_api.md
      - algorithms.md
      - models.md
      - environments.md
      - gymnasium.md
      - agents.md
      - transforms.md
      - checkpoints.md
      - evaluation.md
      - fine_tuning.md
      - curricula.md
      - sweeps.md
      - export.md
  - Clusters:
      - cluster.md
      - launchers.md
      - package.md
      - devices.md
      - gpu_checks.md
      - failures.md
      - security.md
      - scale.md
  - C++:
      - library.md
      - depending.md
      - tensordict.md
      - files.md
      - specs.md
      - modules.md
      - func.md
      - objectives.md
      - replay.md
  - The project:
      - compatibility.md
      - performance.md
      - architecture.md
      - fast_path.md
      - protocol.md
      - building.md
      - source/CONTRIBUTING.md
