load_from:
  - python_module:
      module_name: mb_assets.defs.definitions
      location_name: mb-assets
