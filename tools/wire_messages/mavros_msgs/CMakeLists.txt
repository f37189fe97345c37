cmake_minimum_required(VERSION 3.16)
project(mavros_msgs)
include(../messages.cmake)
