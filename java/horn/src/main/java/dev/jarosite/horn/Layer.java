package dev.jarosite.horn;

import java.io.Serializable;
import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.util.List;
import java.util.Objects;

/** The description of a dense layer. */
final class Layer implements Serializable {
  private static final long serialVersionUID = 1;
  private static final List<Class<?>> BUILT_IN =
      List.of(StandardNeuron.class, DropoutNeuron.class, RecurrentDropoutNeuron.class);

  final int units;
  final String activationName;
  final Class<? extends Neuron> neuron;
  final boolean recurrent;

  Layer(int units, String activationName, Class<? extends Neuron> neuron, boolean recurrent) {
    if (units < 1) {
      throw new IllegalArgumentException("a layer wants 1 unit or more, got " + units);
    }
    this.units = units;
    this.activationName = activationName;
    this.neuron = Objects.requireNonNull(neuron, "neuron");
    this.recurrent = recurrent;
    // Refuses a wrong name or class now, and not in a worker.
    activation();
    newNeuron();
  }

  Activation activation() {
    return Activation.named(activationName);
  }

  boolean isBuiltIn() {
    return BUILT_IN.contains(neuron);
  }

  Neuron newNeuron() {
    try {
      Constructor<? extends Neuron> constructor = neuron.getDeclaredConstructor();
      constructor.setAccessible(true);
      return constructor.newInstance();
    } catch (InvocationTargetException e) {
      throw new IllegalArgumentException(
          "the constructor of " + neuron.getName() + " threw " + e.getCause(), e);
    } catch (ReflectiveOperationException e) {
      throw new IllegalArgumentException(
          "wanted a concrete, top-level or static neuron class with a constructor without"
              + " parameters, got "
              + neuron.getName(),
          e);
    }
  }

  @Override
  public String toString() {
    return units + (recurrent ? " recurrent " : " ") + activationName + " " + neuron.getName();
  }
}
