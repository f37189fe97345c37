cmake_minimum_required(VERSION 3.20)
project(flying_object_detector)

option(MESSAGES_ONLY "Leave the Python code where it is, for an editable pip install to provide" OFF)

if(NOT CMAKE_BUILD_TYPE)  # or the messages' converters would be compiled without optimisation
  set(CMAKE_BUILD_TYPE Release)
endif()

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(sensor_msgs REQUIRED)
find_package(std_msgs REQUIRED)

file(GLOB messages RELATIVE "${PROJECT_SOURCE_DIR}" CONFIGURE_DEPENDS msg/*.msg)
rosidl_generate_interfaces(${PROJECT_NAME} ${messages} DEPENDENCIES sensor_msgs std_msgs)

# rosidl installs a Python package of our name. Our code joins it there, and its empty __init__.py must go:
# CMake would keep it in place of ours whenever the two were written in the same second.
ament_get_python_install_dir(python_dir)
set(package_dir "${python_dir}/${PROJECT_NAME}")
set(remove_init "file(REMOVE \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${package_dir}/__init__.py\")")
if(NOT AMENT_CMAKE_SYMLINK_INSTALL)  # links replace each other anyway, and are made before this would run
  install(CODE "${remove_init}")
endif()

if(NOT MESSAGES_ONLY)
  install(DIRECTORY ${PROJECT_NAME}/ DESTINATION "${package_dir}" PATTERN __pycache__ EXCLUDE PATTERN "*.pyc" EXCLUDE)
endif()

function(install_script name module)
  # A symlink install links to this very file, so it must be executable already.
  configure_file(resource/script.py.in scripts/${name} @ONLY
    FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
  install(PROGRAMS "${PROJECT_BINARY_DIR}/scripts/${name}" DESTINATION lib/${PROJECT_NAME})
endfunction()

foreach(node frame_buffer scene_stabilizer motion_compensator classifier scale_adjuster tracker
             composed debug_image mavros_bridge player)
  install_script(${node} ${PROJECT_NAME}.ros.${node})
endforeach()
install_script(flying-object-detector ${PROJECT_NAME})

install(DIRECTORY launch config DESTINATION share/${PROJECT_NAME} PATTERN __pycache__ EXCLUDE)

if(BUILD_TESTING)
  find_package(ament_cmake_pytest REQUIRED)
  ament_add_pytest_test(tests test WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}" TIMEOUT 1500
    ENV PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST)
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
