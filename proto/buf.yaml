version: v2
lint:
  use:
    - STANDARD
  ignore_only:
    # These stand on hundreds of fields, where a prefix would only be noise.
    ENUM_VALUE_PREFIX:
      - hypnod/v1/options.proto
breaking:
  use:
    - FILE
