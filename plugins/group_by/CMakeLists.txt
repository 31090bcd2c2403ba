kiln_add_plugin(group_by SOURCES group_by.cpp)
