# The man page and the completions, which the binary itself prints, and the packages that cpack makes.

function(trodden_install_output name folder)
  set(file ${PROJECT_BINARY_DIR}/generated/${name})
  list(JOIN ARGN " " arguments)
  install(CODE "execute_process(COMMAND \"$<TARGET_FILE:trodden>\" ${arguments}
                                OUTPUT_FILE \"${file}\" COMMAND_ERROR_IS_FATAL ANY)")
  install(FILES ${file} DESTINATION ${folder})
endfunction()

if(NOT CMAKE_CROSSCOMPILING)
  trodden_install_output(trodden.1 ${CMAKE_INSTALL_MANDIR}/man1 man)
  trodden_install_output(trodden ${CMAKE_INSTALL_DATADIR}/bash-completion/completions completions bash)
  trodden_install_output(_trodden ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions completions zsh)
  trodden_install_output(trodden.fish ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d completions fish)
endif()
install(FILES LICENSE README.md DESTINATION ${CMAKE_INSTALL_DOCDIR} OPTIONAL)

set(CPACK_GENERATOR TGZ)
find_program(DPKG_SHLIBDEPS dpkg-shlibdeps)
if(DPKG_SHLIBDEPS)
  list(APPEND CPACK_GENERATOR DEB)
endif()
string(TOLOWER "trodden-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR}" CPACK_PACKAGE_FILE_NAME)
set(CPACK_PACKAGE_CONTACT "The trodden project")
set(CPACK_PACKAGE_DESCRIPTION "Runs an agent, compares what it did with baselines kept in git, and fails
when its behaviour changed in a way that matters.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ca-certificates, git")
include(CPack)
