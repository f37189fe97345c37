"""Installs the library and the command line. The ROS messages and nodes are built from CMakeLists.txt."""

from setuptools import setup

setup()
