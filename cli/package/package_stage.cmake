# CPack runs this for each package, to stage its files.
set(prefix ${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX})
unset(ENV{DESTDIR})

# A component has a manifest of its own. CPack's way would write install_manifest.txt, which says
# what to uninstall, and after `sudo cmake --install` is root's.
execute_process(
  COMMAND ${CMAKE_COMMAND} --install ${CPACK_GPUSIGN_BUILD} --component gpusign --strip
          --prefix ${prefix}
  OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)

# Directories follow the packager's umask, which is no concern of the user's.
execute_process(COMMAND chmod -R go=u,go-w ${CPACK_TEMPORARY_DIRECTORY} COMMAND_ERROR_IS_FATAL ANY)

if(CPACK_GENERATOR STREQUAL "DEB")
  set(share ${prefix}/share)
  file(GLOB pages ${share}/man/man*/*)
  if(pages)
    execute_process(COMMAND gzip -9n ${pages} COMMAND_ERROR_IS_FATAL ANY)
  endif()
  # Debian's zsh searches site-functions only under /usr/local.
  if(EXISTS ${share}/zsh/site-functions)
    file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
  endif()
endif()
