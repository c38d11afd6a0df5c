# `make docs` builds the manual into site/. Neither the build nor the pages use the network.
site_name: Fairplay
strict: true
use_directory_urls: false # The pages then also open straight from the disk.
exclude_docs: |
  *.py
  __pycache__/
hooks: [docs/hooks.py]
extra_css: [extra.css]

theme:
  name: material
  font: false # Material would load its fonts from another site.
  features: [content.code.copy, navigation.sections]

validation:
  absolute_links: warn
  anchors: warn
  omitted_files: warn
  unrecognized_links: warn

markdown_extensions:
  - attr_list
  - pymdownx.arithmatex: {generic: true}
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [., engine]
          options:
            heading_level: 3
            inherited_members: true
            members_order: source
            merge_init_into_class: false
            filters: ["!^_"]
            separate_signature: true
            show_bases: false
            show_if_no_docstring: true
            show_root_heading: true
            show_signature_annotations: true
            show_source: false

nav:
  - index.md
  - tutorial.md
  - How-to guides:
      - how-to/moderator.md
      - how-to/moderator.ko.md
      - how-to/operator.md
      - how-to/sign-in.md
      - how-to/container.md
      - how-to/recovery.md
      - how-to/upgrading.md
      - how-to/cluster.md
      - how-to/game-server.md
      - how-to/sql.md
      - how-to/cash-room.md
      - how-to/analyst.md
      - how-to/own-detectors.md
      - how-to/warehouse.md
  - Reference:
      - reference/glossary.md
      - reference/commands.md
      - reference/settings.md
      - reference/http-api.md
      - reference/python-api.md
      - reference/frames.md
      - reference/console.md
      - reference/importing.md
      - reference/logged-rounds.md
      - reference/sheets.md
      - reference/rules.md
      - reference/flags.md
      - reference/accounts.md
      - reference/evidence-files.md
      - reference/period-report.md
      - reference/monitoring.md
      - reference/storage.md
  - Explanation:
      - explanation/detection.md
      - explanation/lone-accounts.md
      - explanation/table-review.md
      - explanation/valuation.md
      - explanation/selfcheck.md
      - explanation/simulator.md
      - explanation/moderation.md
      - explanation/ratings.md
      - explanation/annulment.md
      - explanation/architecture.md
      - explanation/performance.md
  - The project:
      - CHANGELOG.md
      - CONTRIBUTING.md
      - SECURITY.md
