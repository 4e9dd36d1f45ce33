include(GNUInstallDirs)

# What `cmake --install` puts under any prefix.
install(TARGETS stile)
install(FILES ../schema/stile.schema.json DESTINATION "${CMAKE_INSTALL_DATADIR}/stile")
install(FILES ../README.md ../CHANGELOG.md TYPE DOC)
install(DIRECTORY ../docs TYPE DOC)
install(DIRECTORY ../conf/ DESTINATION "${CMAKE_INSTALL_DOCDIR}/examples" PATTERN stile-data EXCLUDE)
set(manual "${CMAKE_CURRENT_BINARY_DIR}/stile.1")
configure_file(stile.1 "${manual}" @ONLY)
file(ARCHIVE_CREATE OUTPUT "${manual}.gz" PATHS "${manual}" FORMAT raw COMPRESSION GZip)
install(FILES "${manual}.gz" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")

# The service has fixed paths and needs its user, so only the .deb holds it.
set(only_in_deb COMPONENT service EXCLUDE_FROM_ALL)
install(FILES stile.yaml DESTINATION /etc/stile ${only_in_deb})
install(FILES stile.logrotate DESTINATION /etc/logrotate.d RENAME stile ${only_in_deb})
install(FILES stile.service DESTINATION /lib/systemd/system ${only_in_deb})
set(CPACK_INSTALL_CMAKE_PROJECTS "${PROJECT_BINARY_DIR};stile;ALL;/" "${PROJECT_BINARY_DIR};stile;service;/")

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_PACKAGE_CONTACT "The stile project" CACHE STRING "The package's Maintainer field")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "reverse proxy for quotas, duplicate-submit guards, locks and one-time codes")
set(CPACK_PACKAGE_DESCRIPTION
    "stile stands in front of an existing web app and enforces the rules of a YAML
file. It keeps their state in a Redis of its own, or in a shared one.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION httpd)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "adduser, ca-certificates, redis-server (>= 5:7.0) | valkey-server, tzdata")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS logrotate)
file(GLOB CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA debian/*)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
