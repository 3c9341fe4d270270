// Preloaded under ASan. The Vulkan loader unloads each driver with its
// instance, and all that the driver's globals held would then count as leaked.
int dlclose(void *library) { return 0; }
