repo:
  namespace: rubato
  api: v2.0
