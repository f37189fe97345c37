<?xml version="1.0"?>
<package format="3">
  <name>mavros_msgs</name>
  <version>0.0.0</version>
  <description>The fields of the mavros_msgs types that the detector uses, for a machine without the real package.</description>
  <maintainer email="maintainers@example.invalid">The flying_object_detector maintainers</maintainer>
  <license>Apache-2.0</license>
  <buildtool_depend>ament_cmake</buildtool_depend>
  <member_of_group>rosidl_interface_packages</member_of_group>
  <export><build_type>ament_cmake</build_type></export>
</package>
