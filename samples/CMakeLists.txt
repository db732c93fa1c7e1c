# Bats searches /usr/lib/bats, whatever the system calls its directory of libraries.
install(DIRECTORY bats/gpusign DESTINATION lib/bats)

set(destination ${CMAKE_INSTALL_DATADIR}/gpusign/samples)
install(PROGRAMS audit-fleet.sh parallel.sh sign-release.sh slurm-array.sh verify-certs.sh DESTINATION ${destination})
install(FILES manifest.jsonl release-notes.txt DESTINATION ${destination})
install(DIRECTORY certificates fleet DESTINATION ${destination})
install(DIRECTORY bats/suite DESTINATION ${destination}/bats)
