site_name: eloforge
site_description: Generalized Elo ratings with a Rust core

theme:
  name: readthedocs

nav:
  - index.md
  - install.md
  - getting-started.md
  - Guide:
      - data.md
      - files.md
      - models.md
      - presets.md
      - tuning.md
      - live.md
      - scale.md
      - leaderboards.md
      - plots.md
      - cli.md
      - sklearn.md
      - elo-grad.md
  - Reference:
      - api.md
      - benchmarks.md
      - architecture.md

validation:
  omitted_files: warn
  anchors: warn
  unrecognized_links: warn

markdown_extensions:
  - pymdownx.superfences
  - toc:
      permalink: true

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            # The second has what the packages ask of each other, which is no part of the API.
            filters:
              - "!^_"
              - "!^(program|draft|weighted_members|numbers|key|title_and_table|precise|warn_of_new|sources|keep_if_short)$"
            heading_level: 3
            inherited_members: true
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false
