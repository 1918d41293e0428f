# The front end and the engine both read the table of routines and the settings. Like the front end,
# these files need only the C library.
rubato_layer(rubato_scalapack_routines
             SOURCES arguments.cpp constraints.cpp routines.cpp settings.cpp work_sizes.cpp)
target_compile_options(rubato_scalapack_routines PRIVATE -fno-exceptions)

add_library(rubato_scalapack_engine MODULE drivers.cpp engine.cpp one_rank.cpp session.cpp)
target_link_libraries(rubato_scalapack_engine PRIVATE rubato_scalapack_routines rubato)
rubato_export_only(rubato_scalapack_engine rubato_scalapack_serve)
install(TARGETS rubato_scalapack_engine DESTINATION ${CMAKE_INSTALL_LIBDIR})

add_library(rubato_scalapack SHARED entry_points.cpp forward.cpp front.cpp linkage.cpp report.cpp)
target_compile_definitions(rubato_scalapack PRIVATE
                           RUBATO_ENGINE="$<TARGET_FILE_NAME:rubato_scalapack_engine>"
                           RUBATO_HAS_CUDA=$<BOOL:${RUBATO_HAS_CUDA}>)
target_compile_options(rubato_scalapack PRIVATE -fno-exceptions)
target_link_libraries(rubato_scalapack PRIVATE $<BUILD_INTERFACE:rubato_scalapack_routines>
                      Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(rubato_scalapack PRIVATE LINKER:--as-needed)
rubato_export_only(rubato_scalapack "p[sdcz]*_")
add_dependencies(rubato_scalapack rubato_scalapack_engine)
# A program may reach these routines only through ScaLAPACK's drivers, and the linker must not drop
# the library for that.
target_link_options(rubato_scalapack INTERFACE
                    "SHELL:-Wl,--push-state,--no-as-needed $<TARGET_FILE:Rubato::scalapack> -Wl,--pop-state")
rubato_publish(rubato_scalapack AS scalapack)
