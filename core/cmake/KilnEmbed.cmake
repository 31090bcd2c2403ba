# kiln_embed(TARGET [BASE folder FILES file...]...) compiles text files into TARGET, where kiln::embedded_files()
# returns them under their paths relative to BASE. Run as a script, this file writes that function.

if(CMAKE_SCRIPT_MODE_FILE)
  cmake_policy(VERSION 3.25)
  set(entries "")
  foreach(name path IN ZIP_LISTS NAMES PATHS)
    file(READ "${path}" text)
    string(APPEND entries "      {\"${name}\", R\"kiln_embed(${text})kiln_embed\"sv},\n")
  endforeach()
  file(WRITE "${OUTPUT}" "#include <kiln/embedded.hpp>

std::span<const kiln::EmbeddedFile> kiln::embedded_files() {
  // Without the suffix sv, the compiler would find each text's length one character at a time.
  using namespace std::string_view_literals;
  static constexpr EmbeddedFile files[] = {\n${entries}  };
  return files;
}
")
  return()
endif()

function(kiln_embed target)
  set(names "")
  set(paths "")
  set(expects_base FALSE)
  foreach(word IN LISTS ARGN)
    if(word STREQUAL "BASE")
      set(expects_base TRUE)
    elseif(expects_base)
      cmake_path(ABSOLUTE_PATH word OUTPUT_VARIABLE base)
      set(expects_base FALSE)
    elseif(NOT word STREQUAL "FILES")
      cmake_path(ABSOLUTE_PATH word BASE_DIRECTORY "${base}" OUTPUT_VARIABLE path)
      cmake_path(RELATIVE_PATH path BASE_DIRECTORY "${base}" OUTPUT_VARIABLE name)
      list(APPEND names "${name}")
      list(APPEND paths "${path}")
    endif()
  endforeach()
  set(output "${CMAKE_CURRENT_BINARY_DIR}/${target}_embedded.cpp")
  add_custom_command(
    OUTPUT "${output}"
    COMMAND "${CMAKE_COMMAND}" "-DNAMES=${names}" "-DPATHS=${paths}" "-DOUTPUT=${output}" -P "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
    DEPENDS ${paths} "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
    COMMENT "Embedding the sources of ${target}"
    VERBATIM)
  target_sources(${target} PRIVATE "${output}")
endfunction()
