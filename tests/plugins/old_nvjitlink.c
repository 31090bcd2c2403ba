/* Stands in for an nvJitLink that is older than any NVRTC that Kiln takes. It is also a library that is no plugin. */
int nvJitLinkVersion(unsigned* major, unsigned* minor) {
  *major = 12;
  *minor = 9;
  return 0;
}

#define FAILING(name) \
  int nvJitLink##name(void) { return 1; }
FAILING(Create)
FAILING(Destroy)
FAILING(AddData)
FAILING(Complete)
FAILING(GetErrorLogSize)
FAILING(GetErrorLog)
FAILING(GetLinkedCubinSize)
FAILING(GetLinkedCubin)
