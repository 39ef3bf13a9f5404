# Bundles web/ with esbuild and compiles the result, and the example, into a target as WebFiles().
function(gpusym_embed_page target)
  find_program(ESBUILD esbuild REQUIRED)
  set(web ${PROJECT_SOURCE_DIR}/web)
  set(site ${GPUSYM_GENERATED}/web)

  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${web}/*)
  set(files ${site}/index.html ${site}/app.js ${site}/app.css ${site}/gpusym-tooltip.js)
  add_custom_command(OUTPUT ${files} DEPENDS ${sources} COMMENT "Bundling the page"
    COMMAND ${CMAKE_COMMAND} -E env ESBUILD=${ESBUILD} ${web}/bundle ${site})

  set(examples ${PROJECT_SOURCE_DIR}/examples)
  file(GLOB names CONFIGURE_DEPENDS RELATIVE ${examples}
    ${examples}/profile.pb.gz ${examples}/*.cubin ${examples}/*.cu)
  foreach(name IN LISTS names)
    configure_file(${examples}/${name} ${site}/example/${name} COPYONLY)
    list(APPEND files ${site}/example/${name})
  endforeach()

  gpusym_embed(${target} WebFiles ${site} ${files})
endfunction()
