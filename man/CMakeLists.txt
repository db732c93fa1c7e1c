# NAME.N.md becomes build/man/manN/NAME.N, so that `man -M build/man NAME` finds it.
set(pages)
find_program(LOWDOWN lowdown)
if(LOWDOWN)
  find_program(AWK awk REQUIRED)
  include(GNUInstallDirs)
  file(GLOB sources CONFIGURE_DEPENDS *.[1-8].md)
  foreach(source ${sources})
    get_filename_component(name ${source} NAME_WLE)
    string(REGEX MATCH ".$" section ${name})
    set(directory ${CMAKE_CURRENT_BINARY_DIR}/man${section})
    # Smart typography would turn the -- of an option into a dash.
    add_custom_command(OUTPUT ${directory}/${name}
      COMMAND ${CMAKE_COMMAND} -E make_directory ${directory}
      COMMAND ${LOWDOWN} -s -Tman --out-no-smarty --parse-no-super --parse-no-autolink
              -M "source=gpusign ${PROJECT_VERSION}" -o ${name}.raw ${source}
      COMMAND ${AWK} -f ${CMAKE_CURRENT_SOURCE_DIR}/polish.awk ${name}.raw > ${directory}/${name}
      DEPENDS ${source} polish.awk
      VERBATIM)
    list(APPEND pages ${directory}/${name})
    install(FILES ${directory}/${name} DESTINATION ${CMAKE_INSTALL_MANDIR}/man${section})
  endforeach()
else()
  message(STATUS "gpusign: lowdown is missing, so the manual stays in Markdown")
endif()
add_custom_target(man ALL DEPENDS ${pages})
