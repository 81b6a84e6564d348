version: v2
lint:
  use: [STANDARD]
  except: [SERVICE_SUFFIX] # The service's name is released.
  ignore: [grpc] # The standard health service.
breaking:
  use: [FILE]
