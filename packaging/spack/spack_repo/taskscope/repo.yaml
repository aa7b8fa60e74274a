repo:
  namespace: taskscope
  api: v2.0
