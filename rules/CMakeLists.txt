file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
file(GLOB_RECURSE lua CONFIGURE_DEPENDS *.lua)

add_library(stile_rules STATIC ${sources})
stile_embed(stile_rules lua_files ${lua})
target_include_directories(stile_rules PUBLIC "${PROJECT_SOURCE_DIR}")
target_link_libraries(
  stile_rules
  PUBLIC found::cctz found::rapidjson PkgConfig::sodium
  PRIVATE found::phonenumber protobuf::libprotobuf ICU::uc ICU::i18n simdjson::simdjson yaml-cpp::yaml-cpp ZLIB::ZLIB)
